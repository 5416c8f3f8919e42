create or replace function kj.latest_change(context text, path text)
returns table (context_id uuid, label text, turn_id bigint, changed_at timestamptz)
language plpgsql stable security definer set search_path = '' set jit = off
as $$
declare
  target bigint := kernel.find_context(context);
  top text := (select kernel.project_of(c.cwd) from kernel.context c where c.id = target);
begin
  return query
  select c.uid, c.label, f.turn_id, f.closed_at
  from (
    select top union select k.cwd from kernel.context k where k.cwd ^@ (top || '/.kj/worktrees/')
  ) copies (folder)
  cross join lateral (values (rtrim(copies.folder, '/') || '/' || latest_change.path)) wanted (whole)
  cross join lateral (
    select * from kernel.path_changes p
    where hashtextextended(p.path, 0) = hashtextextended(wanted.whole, 0) and p.path = wanted.whole
    offset 0
  ) f
  join kernel.context c on c.id = f.context_id and c.deleted_at is null
  where kernel.change_kind(f.before, f.after) is not null
  order by f.id desc limit 1;
end $$;

comment on function kj.latest_change is
  'The context and turn that last changed a path of a context''s project, there or in a fork''s own copy of it.';
