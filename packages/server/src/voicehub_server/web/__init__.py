"""The Starlette app, and the request, response and WebSocket classes that routes use."""
