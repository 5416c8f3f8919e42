create or replace function kernel.next_times(schedule bigint)
returns timestamptz[]
language sql stable security definer set search_path = ''
as $$
  select kernel.due_times(s, case when s.paused_because is null and s.next_at is not null then greatest(s.next_at, s.resumed_at) end, 3)
  from kernel.schedule s where s.context_id = schedule
$$;

comment on function kernel.next_times is 'The next three due times of a schedule that is not paused.';

grant execute on function kernel.next_times to public;
