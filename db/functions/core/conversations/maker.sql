create or replace function kernel.maker(backend integer, model text)
returns text
language plpgsql stable
as $$
begin
  return (
    select left(encode(sha256(convert_to(jsonb_build_array(b.name, b.kind, b.base_url, model)::text, 'UTF8')), 'hex'), 12)
    from kernel.backend b where b.id = backend
  );
end $$;

comment on function kernel.maker is
  'Stands for one model at one address. A reply''s signatures and unknown fields are sent back only to their maker.';
