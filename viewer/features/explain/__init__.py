"""Why something was slow: its critical path and the causes on it."""

from glviewer.viewer.features.explain.commands import commands
from glviewer.viewer.features.explain.explainer import Explainer
from glviewer.viewer.features.explain.panel import ExplanationPanel
from glviewer.viewer.toolkit.context import Feature

FEATURE = Feature(commands, panels=[ExplanationPanel], extensions=[Explainer])
