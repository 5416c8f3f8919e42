create or replace view kj.workspaces as
select name, host, writable, read_only from kernel.workspace;

comment on view kj.workspaces is 'Named sets of folders on one host.';
