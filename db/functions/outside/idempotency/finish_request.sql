create or replace function kj_worker.finish_request(key text, reply bytea)
returns void
language sql security definer set search_path = ''
as $$ update kernel.keyed_request r set reply = $2 where r.character_id = kernel.caller() and r.key = $1 $$;

comment on function kj_worker.finish_request is 'Keep the reply to a claimed request, for whoever repeats it.';
