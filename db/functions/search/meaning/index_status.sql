create or replace function kj.index_status(with_counts boolean default true)
returns kj.index_status
language plpgsql stable security definer set search_path = ''
as $$
declare
  m kernel.meaning := (select s from kernel.meaning s);
  e kernel.embedder := (select k from kernel.embedder k where k.id = m.embedder_id);
  status kj.index_status;
begin
  status.model := kernel.embedder_name(m);
  status.is_local := case when m.model is not null then m.backend_id is null end;
  status.dimensions := cardinality(e.probe);
  if with_counts then
    status.contexts_behind := (select count(*) from kernel.unindexed);
    select count(*), count(*) filter (where w.id <= e.embedded_upto) into status.texts, status.texts_embedded
    from kernel.wording w;
  end if;

  select s.meaning, s.problem, s.hint into status.meaning, status.problem, status.hint
  from (values
    (1, m.is_chosen and m.model is null, 'off', 'search by meaning is turned off', 'turn it on with `kj index use`'),
    (2, not kernel.can_have_pgvector(), 'no pgvector', 'this database lacks pgvector 0.7 or newer',
      'install it on the server, and have a superuser run `create extension vector` in this database'),
    (3, m.model is null, 'unused', 'no embedding model has been chosen', 'a person can start one with `kj index use`'),
    (4, not exists (select from kernel.worker w where w.alive_until > kernel.now()), 'no worker',
      'no worker is running to embed text', 'start one with `kj up`'),
    (5, m.error is not null, 'failing', m.error, m.hint),
    (6, e.id is null, 'starting', 'the embedding model is still being fetched or loaded', 'see `kj index wait`'),
    (7, (select max(w.id) from kernel.wording w) > e.embedded_upto, 'embedding', null, null),
    (8, true, 'ready', null, null)
  ) s (precedence, holds, meaning, problem, hint)
  where s.holds order by s.precedence limit 1;
  return status;
end $$;

comment on function kj.index_status is 'How far the index has come, and what search by meaning lacks, if anything.';
