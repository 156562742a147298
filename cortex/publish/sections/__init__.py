"""The site's sections. A new one is a module here, and a row in `cortex.publish.contents`."""
