create or replace function kernel.understudy(lead kernel.casting)
returns kernel.casting
language plpgsql stable
as $$
begin
  return (
    select row(
      lead.context_id, p.backend_id, p.backend, p.kind, least(p.max_tokens, lead.max_tokens), p.context_window,
      r.model, 'fallback', r.alias,
      jsonb_strip_nulls(jsonb_build_object('is_hurried', lead.options -> 'is_hurried')) || p.options
    )::kernel.casting
    from kernel.backend b,
      kernel.resolve_model(b.fallback_backend_id, b.fallback_model, null) r,
      kernel.traits(r.backend_id, r.model) p
    where b.id = lead.backend_id and b.fallback_model is not null
      and (r.backend_id, r.model) <> (lead.backend_id, lead.model)
  );
end $$;

comment on function kernel.understudy is 'The fallback of a casting''s backend, if it has one. It has none of its own.';
