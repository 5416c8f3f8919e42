create or replace function kj_worker.store_vectors(
  name text, embedder integer, probe real[], questions text[], wordings bigint[], vectors real[]
)
returns void
language plpgsql security definer set search_path = ''
as $$
declare
  width integer := cardinality(probe);
  asked integer := cardinality(questions);
  m kernel.meaning;
  current integer;
begin
  perform kernel.require_service();
  select * into m from kernel.meaning for no key update;
  if kernel.embedder_name(m) is distinct from name then
    return;
  end if;
  update kernel.meaning set error = null, hint = null where error is not null;
  current := kernel.recognise_embedder(name, probe);

  update kernel.question q set text = null, embedder_id = current, vector = vectors[(n - 1) * width + 1 : n * width]
  from unnest(questions) with ordinality answered (text, n) where q.text = answered.text;

  -- The wordings were the next ones for `embedder`. Any other model has its own place to go on from.
  if current = embedder and cardinality(wordings) > 0 then
    execute format(
      'insert into kernel.embedding_%1$s
      select w.id, %2$I.l2_normalize($2[($3 + n - 1) * $4 + 1 : ($3 + n) * $4]::%2$I.vector)::%2$I.halfvec
      from unnest($1) with ordinality given (id, n) join kernel.wording w using (id)
      for key share of w
      on conflict do nothing',
      current, kernel.vector_schema()
    ) using wordings, vectors, asked, width;
    update kernel.embedder e set embedded_upto = greatest(e.embedded_upto, wordings[cardinality(wordings)])
    where e.id = current;
  end if;
end $$;

comment on function kj_worker.store_vectors is
  'Keep what a model answered: its probe, then the vectors of the questions and of the wordings, end to end.';
