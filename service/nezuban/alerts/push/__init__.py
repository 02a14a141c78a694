"""Web Push (RFC 8030). The daemon imports only `subscriptions`, which needs no cryptography."""
