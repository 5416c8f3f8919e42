select kj.post_fact('.', 'folder', 'The project''s folder is ' || cwd || '.') from kj.context('.') where cwd is not null;
