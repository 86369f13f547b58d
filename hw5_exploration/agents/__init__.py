"""Wrappers round the earlier homeworks' agents, and the offline agents."""
