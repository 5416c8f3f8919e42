create or replace function kj_worker.ring_contexts(contexts bigint[])
returns void
language sql security definer set search_path = ''
as $$ select count(kernel.ring(target)) from unnest(contexts) target $$;

comment on function kj_worker.ring_contexts is 'Ring for changes that are already committed.';
