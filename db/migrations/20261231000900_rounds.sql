-- migrate:up

-- A path's newest change is found without reading the others. The path itself may be too long for a key.
drop index kernel.file_change_path_idx;
create index file_changes_by_path on kernel.file_change (hashtextextended(path, 0), id);

-- migrate:down
drop index kernel.file_changes_by_path;
create index file_change_path_idx on kernel.file_change using hash (path);
