select kj.bind('.', tool)
from unnest(array['shell', 'read', 'write', 'edit', 'glob', 'grep', 'kj', 'delegate', 'ask', 'tasks']) tool;
