select kj.bind('.', tool)
from unnest(array[
  'shell', 'read', 'write', 'edit', 'glob', 'grep', 'kj', 'delegate', 'fetch', 'web_search', 'ask', 'tasks', 'mcp'
]) tool;
