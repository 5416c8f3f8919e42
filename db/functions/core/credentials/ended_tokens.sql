create or replace function kj_worker.ended_tokens(ids integer[])
returns setof integer
language sql security definer set search_path = ''
as $$ select asked from unnest(ids) asked where not exists (select from kernel.live_token t where t.id = asked) $$;

comment on function kj_worker.ended_tokens is 'Those of these tokens that are no longer live.';
