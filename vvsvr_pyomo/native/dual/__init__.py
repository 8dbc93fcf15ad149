"""The built-in solver for the problems without a penalty, through their dual."""
