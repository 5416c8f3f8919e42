create or replace function kj_worker.embedding_work(most integer)
returns jsonb
language plpgsql security definer set search_path = ''
as $$
declare
  m kernel.meaning := (select s from kernel.meaning s);
begin
  perform kernel.require_service();
  delete from kernel.question where digest in (
    select digest from kernel.question where asked_at < kernel.now() - interval '10 minutes' for update skip locked
  );
  if m.model is null or not kernel.can_have_pgvector() then
    return null;
  end if;
  if m.embedder_id is not null then
    perform kernel.centre_gists(m.embedder_id);
  end if;
  return jsonb_build_object(
    'name', kernel.embedder_name(m),
    'model', m.model,
    'backend', (select to_jsonb(v) from kj.backends v join kernel.backend b using (name) where b.id = m.backend_id),
    'embedder', m.embedder_id,
    'is_failing', m.error is not null,
    'questions', array(select q.text from kernel.question q where q.text is not null order by q.asked_at limit 16),
    'wordings', array(
      select jsonb_build_object('id', w.id, 'text', (
        select btrim(kernel.passage_text(p.body_id, p.start, p.length), e' \t\r\n')
        from kernel.passage p where p.wording_id = w.id limit 1
      ))
      from kernel.wording w where w.id > (select e.embedded_upto from kernel.embedder e where e.id = m.embedder_id)
      order by w.id limit most
    )
  );
end $$;

comment on function kj_worker.embedding_work is
  'The chosen model, the queries that wait for it and the next texts that it has not embedded. Null if there is no '
  'model, or nowhere to keep its vectors.';
