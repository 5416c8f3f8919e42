create or replace function kj.writing_times(context text)
returns table (ask_id uuid, made_by text, is_own boolean, is_job boolean, began_at timestamptz, ended_at timestamptz)
language plpgsql stable security definer set search_path = '' set jit = off
as $$
declare
  target kernel.context := (select c from kernel.context c where c.id = (select kernel.find_context(context)));
begin
  return query
  with recursive own (id) as (
    select t.id from kernel.lineage(target.id, null, 0) l
    join kernel.turn t on t.context_id = l.context_id and t.start_version < l.upto
    union
    select j.turn_id from own join kernel.assignment j on j.parent_turn_id = own.id and j.shares_folder
  ), turns as (
    select t.id, c.label, t.id in (select own.id from own) as is_own
    from kernel.context c join kernel.turn t on t.context_id = c.id
    where not t.is_imported and kernel.folders_overlap(array[c.cwd], array[target.cwd])
  )
  select a.id, t.label::text, t.is_own, b.ask_id is not null, r.created_at,
    case when b.ask_id is null then o.created_at else b.ended_at end
  from turns t
  join kernel.ask a on a.turn_id = t.id
  join kernel.redemption r on r.ask_id = a.id
  left join kernel.outcome o on o.ask_id = a.id
  left join kernel.background b on b.ask_id = a.id
  where a.effect <> 'read' and a.tool not in ('write', 'edit', 'apply_patch', 'delegate', 'ask', 'tasks', 'fetch')
  order by r.created_at;
end $$;

comment on function kj.writing_times is
  'When each call ran that could have written in a context''s folder without naming its files, whether its own or '
  'another context''s. A file that checkpoints do not follow is taken for the work of the call that was running.';
