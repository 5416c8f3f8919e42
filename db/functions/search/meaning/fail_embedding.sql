create or replace function kj_worker.fail_embedding(name text, error text, hint text)
returns void
language plpgsql security definer set search_path = ''
as $$
begin
  perform kernel.require_service();
  update kernel.meaning m set error = fail_embedding.error, hint = fail_embedding.hint
  where kernel.embedder_name(m) = name;
  delete from kernel.question where text is not null;
end $$;

comment on function kj_worker.fail_embedding is
  'Record why a model did not answer, and drop the queries that waited for it.';
