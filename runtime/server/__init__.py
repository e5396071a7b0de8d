"""The HTTP server. It holds no state, so replicas scale behind any balancer."""
