create or replace function kernel.helper_model(role text, source bigint, out backend_id integer, out model text)
language sql stable
as $$
  select m.backend_id, m.model from kernel.casting m
  where m.context_id = helper_model.source
    and not exists (select from kernel.cast c where c.role = helper_model.role and c.model is not null)
$$;

comment on function kernel.helper_model is
  'The model to give a context that helps another: none if its role is cast, so that the cast applies; else the '
  'other''s, so that a transcript goes nowhere it has not been.';
