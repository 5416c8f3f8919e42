-- migrate:up

-- Reads run together, so a job can have several processes under way. Each is kept under the id of its ask.
alter table kernel.job add column processes jsonb not null default '{}';
update kernel.job set processes = jsonb_build_object('', process) where process is not null;
alter table kernel.job drop column process;

-- A path's newest change is found without reading the others. The path itself may be too long for a key.
drop index kernel.file_change_path_idx;
create index file_changes_by_path on kernel.file_change (hashtextextended(path, 0), id);

-- migrate:down
drop index kernel.file_changes_by_path;
create index file_change_path_idx on kernel.file_change using hash (path);
alter table kernel.job add column process jsonb;
update kernel.job set process = jsonb_path_query_first(processes, '$.*');
alter table kernel.job drop column processes;
