create or replace function kernel.question_vector(query text)
returns real[]
language sql stable
as $$
  select q.vector from kernel.question q join kernel.meaning m using (embedder_id)
  where q.digest = sha256(convert_to(query, 'UTF8'))
$$;

comment on function kernel.question_vector is 'A query''s vector, if the current model has made one.';
