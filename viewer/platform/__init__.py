"""What the desktop and the libraries under the window provide."""
