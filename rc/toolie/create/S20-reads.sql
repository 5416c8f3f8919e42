select kj.bind('.', 'shell:read');
