create or replace function kj.hook_activity(
  since interval default '7 days', out hook text, out moment text, out calls bigint, out last_verdict text,
  out last_message text, out last_at timestamptz
)
returns setof record
language sql stable security definer set search_path = ''
as $$
  select f.hook, f.moment, recent.calls, f.verdict, f.message, f.created_at
  from (
    select max(r.id) as id, count(*) as calls from kernel.finding r
    where r.created_at > kernel.now() - since group by r.hook
  ) recent
  join kernel.finding f using (id)
  order by 1
$$;

comment on function kj.hook_activity is 'For each hook that has run lately, how often, and what it last found.';
