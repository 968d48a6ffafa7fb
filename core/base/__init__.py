"""What every floor needs: arrays, errors, files, progress, text, units and kernels."""
