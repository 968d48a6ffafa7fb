from glviewer.viewer.cli import run

run()
