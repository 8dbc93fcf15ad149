"""The built-in solver for SCSVR with a penalty."""
