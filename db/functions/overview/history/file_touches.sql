create or replace function kj.file_touches(context text, span interval default '1 hour', max_rows bigint default 1000)
returns table (
  context_id uuid, label text, try_id uuid, path text, since_read float, since_write float, touched bigint
)
language plpgsql stable security definer set search_path = '' set jit = off
as $$
declare
  target bigint := kernel.find_context(context);
  top text := (select rtrim(kernel.project_of(c.cwd), '/') || '/' from kernel.context c where c.id = target);
  present timestamptz := kernel.now();
begin
  return query
  with ran as (
    select t.context_id, a.tool, a.cwd, a.options, a.statements, r.created_at
    from kernel.ask a
    join kernel.redemption r on r.ask_id = a.id
    join kernel.turn t on t.id = a.turn_id
    where a.created_at > present - span and a.tool in ('read', 'grep', 'shell')
  ), touches (context_id, path, read_at, written_at) as (
    select ran.context_id, ran.options ->> 'located', ran.created_at, null::timestamptz from ran where ran.tool <> 'shell'
    union all
    select ran.context_id, case when word ^@ '/' then word else ran.cwd || '/' || regexp_replace(word, '^\./', '') end,
      ran.created_at, null
    from ran, jsonb_array_elements(ran.statements) s, jsonb_array_elements_text((s -> 'words') - 0) word
    where ran.tool = 'shell' and s ->> 'effect' = 'read' and not word ^@ '-'
      -- After a `cd`, the words start from some other folder.
      and not ran.statements @? '$[*].words[0] ? (@ == "cd")'
    union all
    select f.context_id, f.path, null, f.closed_at from kernel.path_changes f
    where f.context_id is not null and f.closed_at > present - span
      and kernel.change_kind(f.before, f.after) is not null
      and 'it is ignored' is distinct from coalesce((f.before).skipped, (f.after).skipped)
  ), latest as (
    select t.context_id, substr(whole, length(top) + 1) as path, max(t.read_at) as read_at,
      max(t.written_at) as written_at
    from touches t, kernel.project_of(t.path) whole
    where whole ^@ top
    group by 1, 2
  ), ranked as (
    select l.*, count(*) over own as touched,
      row_number() over (own order by greatest(l.read_at, l.written_at) desc, md5(l.path)) as place
    from latest l window own as (partition by l.context_id)
  )
  select c.uid, c.label, board.uid, r.path, extract(epoch from present - r.read_at)::float,
    extract(epoch from present - r.written_at)::float, r.touched
  from ranked r
  join kernel.context c on c.id = r.context_id and c.deleted_at is null
  left join kernel.attempt a on a.context_id = c.id
  left join kernel.context board on board.id = a.try_id
  where r.place <= max_rows
  order by greatest(r.read_at, r.written_at) desc, c.label, r.path;
end $$;

comment on function kj.file_touches is
  'Who has lately read and written which paths of a context''s project, and how many seconds ago, newest first. Work '
  'in a fork''s own copy counts for the original. A command is taken to read each of its words, so a path that was '
  'only read may name no file. Each context has at most `max_rows` rows, out of the `touched` that there are.';
