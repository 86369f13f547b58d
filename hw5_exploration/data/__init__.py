"""The datasets that the offline agents learn from."""
