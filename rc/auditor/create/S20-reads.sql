select kj.bind('.', tool) from unnest(array['shell:read', 'read', 'glob', 'grep']) tool;
