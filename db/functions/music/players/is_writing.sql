create or replace function kernel.is_writing(chair kernel.chair)
returns boolean
language sql stable
as $$
  select exists (select from kernel.booking b where b.chair_id = chair.id and b.answered_at is null) or exists (
    select from kernel.job j
    where j.context_id = chair.context_id and (j.kind = 'turn' or j.argument ->> 'step' = 'tick')
  )
$$;

comment on function kernel.is_writing is 'Whether a player has a tick, a turn or a booking under way.';
