create or replace function kj_worker.count_cut_call(call bigint, usage jsonb)
returns void
language plpgsql security definer set search_path = ''
as $$
begin
  perform kernel.require_service();
  update kernel.model_call c
  set input_tokens = (usage ->> 'input')::integer, cache_write_tokens = (usage ->> 'cache_write')::integer,
    cache_read_tokens = (usage ->> 'cache_read')::integer, output_tokens = (usage ->> 'output')::integer
  where c.id = call and c.input_tokens is null;
  update kernel.model_call c set cost = kernel.cost(c) where c.id = call and c.cost is null and c.state <> 'running';
end $$;

comment on function kj_worker.count_cut_call is
  'Record what a provider had counted of a call that was taken from its worker. It needs no lease, since that is gone.';
