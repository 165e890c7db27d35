"""Attachment scores, significance and calibration."""
