"""What may go into a request, and what may come out in a message."""
