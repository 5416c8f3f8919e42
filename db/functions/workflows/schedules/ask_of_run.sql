create or replace function kernel.ask_of_run(context bigint)
returns uuid
language sql stable security definer set search_path = ''
as $$
  select t.ask_id from kernel.descendants(context) below join kernel.turn t on t.context_id = below.id
  where t.ended_at is null and t.ask_id is not null order by t.id limit 1
$$;

comment on function kernel.ask_of_run is 'An ask that is pending in a run''s context or below it.';

grant execute on function kernel.ask_of_run to public;
