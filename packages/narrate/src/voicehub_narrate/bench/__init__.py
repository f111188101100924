"""`voicehub bench`: models timed under load, and then listened to."""
