"""The window and the command line. Only the command line is a public interface."""
