select kj.bind('.', tool)
from unnest(array['shell', 'read', 'write', 'edit', 'glob', 'grep', 'kj', 'fetch', 'web_search', 'ask']) tool;
