"""Finds secrets and hides them. Every output passes through the one `Redactor` of its workspace."""
