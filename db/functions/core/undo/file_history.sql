create or replace function kj.file_history(context text, since_prompt bigint default null, turn bigint default null)
returns jsonb
language plpgsql stable security definer set search_path = '' set jit = off
as $$
declare
  target bigint := kernel.find_context(context);
  since bigint := 0;
begin
  if since_prompt is not null then
    since := (kernel.find_prompt(target, since_prompt)).version;
  end if;
  if turn is not null and not exists (
    select from kernel.turn t join kernel.lineage(target, null, 0) l on l.context_id = t.context_id
    where t.id = turn and t.start_version < l.upto
  ) then
    raise '% has no turn %', (kj.context(context)).label, turn
      using errcode = 'KJR03', hint = '`kj rewind CONTEXT` lists its turns';
  end if;
  return (
    with taken as (
      select (h.checkpoint).*, h.is_own, kernel.gap_in(h.checkpoint) as gap from kernel.history_of(target) h
      where (h.checkpoint).version > since and (turn is null or (h.checkpoint).turn_id = turn)
    )
    select jsonb_build_object(
      'changes', (
        select coalesce(jsonb_agg(kernel.describe_change(f, k.is_own) order by f.id), '[]')
        from taken k join kernel.path_changes f on f.checkpoint_id = k.id
      ),
      'problems', array(select distinct gap from taken where gap is not null),
      'is_being_recorded', exists (select from taken k where k.closed_at is null and k.cause = 'call'),
      'has_commands', exists (select from taken k where k.cause in ('call', 'job'))
    )
  );
end $$;

comment on function kj.file_history is
  'What a context and its forebears did to files, in order: all of it, what followed a prompt, or one turn''s part. '
  '`problems` says what is missing from that.';
