"""The selection methods that the SMS-MOGP paper compares. None keeps state between generations."""
