create or replace function kj.input_versions(ask uuid, paths text[])
returns table (path text, was_file boolean, is_output boolean, hash text, size bigint)
language sql stable security definer set search_path = ''
as $$
  -- The bits of a mode that give its type, and those of a regular file.
  select wanted.path, coalesce((next.before).mode & x'f000'::integer = x'8000'::integer, (next.before).hash is not null),
    next.ask_id is not distinct from ask, o.hash::text, o.size
  from kernel.redemption r, unnest(paths) wanted (path), lateral (
    select f.ask_id, f.before from kernel.path_changes f
    where hashtextextended(f.path, 0) = hashtextextended(wanted.path, 0) and f.path = wanted.path
      and f.closed_at >= r.created_at and not f.is_imported
    order by f.id limit 1
  ) next
  left join kernel.object o on o.hash = (next.before).hash collate "C"
  where r.ask_id = ask
$$;

comment on function kj.input_versions is
  'Those of some paths that have changed since a call began, each with what it held then, if that was saved. '
  '`is_output` marks one that the call itself wrote.';
