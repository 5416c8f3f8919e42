create or replace function kj_worker.list_model(model text, listing jsonb)
returns void
language plpgsql security definer set search_path = ''
as $$
declare
  named record := kernel.find_real_model(model);
  told kernel.model_fact := jsonb_populate_record(null::kernel.model_fact, listing);
  server text := listing ->> 'server';
  teller text := case when server is null then 'catalogue' else 'server' end;
  lasts interval := case server
    when 'down' then '5 seconds'
    -- Someone's own server may be started again with another window at any time.
    when 'own' then '1 minute'
    when 'silent' then '1 hour'
    else '1 day'
  end;
begin
  perform kernel.require_service();
  insert into kernel.model_fact (backend_id, model, source, noted_at, stale_at)
  values (named.backend_id, named.model, teller, kernel.now(), kernel.now() + lasts)
  on conflict on constraint a_source_speaks_once do update set stale_at = excluded.stale_at;
  -- Limits are raised too. One that still holds costs a refused request to learn again.
  delete from kernel.model_fact f
  where (f.backend_id, f.model, f.source) = (named.backend_id, named.model, 'refusal') and (
    f.noted_at < kernel.now() - interval '1 day' or exists (
      select from kernel.model_fact was
      where (was.backend_id, was.model, was.source) = (f.backend_id, f.model, teller)
        and was.context_window < told.context_window
    )
  );
  -- A server that says nothing this time has not taken back what it said before.
  if server in ('down', 'silent') then
    return;
  end if;
  update kernel.model_fact f
  set context_window = told.context_window, max_tokens = told.max_tokens, sees_images = told.sees_images,
    input_price = told.input_price, cache_write_price = told.cache_write_price,
    cache_read_price = told.cache_read_price, output_price = told.output_price,
    truncates = coalesce(told.truncates, false), noted_at = kernel.now()
  where (f.backend_id, f.model, f.source) = (named.backend_id, named.model, teller);
  -- Not every minute, since this reads all of the model's calls.
  if told.input_price is not null and server is distinct from 'own' then
    perform kernel.price_past_calls(named.backend_id, named.model);
  end if;
end $$;

comment on function kj_worker.list_model is
  'Note what the price catalogue or a model''s server says of it, even if that is nothing, and when to ask again.';
