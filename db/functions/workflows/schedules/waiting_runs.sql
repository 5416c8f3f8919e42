create or replace function kj.waiting_runs()
returns setof kj.turns
language sql stable security definer set search_path = '' set jit = off
as $$
  select shown.*
  from kernel.schedule_run r
  join kernel.context c on c.id = r.context_id and c.state <> 'archived'
  left join kernel.context job on job.id = r.job_id
  cross join lateral (select * from kj.turns v where v.id = r.turn_id offset 0) v
  cross join lateral (
    select case
      when r.folder is not null then case when not exists (
        select from kernel.checkpoint k
        where k.cause = 'apply' and k.other_context_id = c.id
      ) then format('`kj worktree diff %s`, then apply or remove', c.label) end
      when exists (select from kernel.attempt a where a.try_id = r.job_id) then case
        when exists (select from kernel.attempt a where a.try_id = r.job_id and a.fate is null)
        then format('`kj attempt list %s`, then keep or drop', job.label) end
      when (r.job_id is not null or r.changed is not null) and not exists (
        select from kernel.reading seen join kernel.turn t on t.context_id = seen.context_id
        where t.id = r.turn_id and seen.character_id = kernel.caller() and seen.turn_id >= t.id
      ) then case when r.job_id is null then format('`kj diff %s`', c.label) else format('`kj loop show %s`', job.label) end
    end
  ) next (step)
  cross join lateral jsonb_populate_record(null::kj.turns, to_jsonb(v) || jsonb_build_object(
    'hint', concat_ws('. ', next.step, r.changed), 'changed', r.changed, 'error', r.reason,
    'state', case r.state when 'failed' then r.state else v.state end
  )) shown
  where r.turn_id is not null and not r.is_quiet and next.step is not null
  order by r.id
$$;

comment on function kj.waiting_runs is
  'The last turn of each scheduled run whose changes are yet to be seen, applied or dropped. `hint` says how.';
