"""Compares catalogues that have lived apart, and brings atoms from one to another."""
