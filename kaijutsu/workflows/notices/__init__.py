"""Carries notices to webhooks and services."""
