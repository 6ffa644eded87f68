"""Servers, clients and the taking of turns."""
