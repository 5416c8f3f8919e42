create or replace function kj.transcriber(out backend text, out model text, out extra jsonb)
language plpgsql stable security definer set search_path = ''
as $$
declare
  kind text;
begin
  -- Its cost is in no budget, so a model could spend without limit.
  perform kernel.require_operator('have speech transcribed');
  select b.name, b.kind, r.model, c.options -> 'extra' into backend, kind, model, extra
  from kernel.resolve_model(null, null, 'transcriber') r
  join kernel.backend b on b.id = r.backend_id
  join kernel.cast c on c.role = 'transcriber'
  where r.source = 'cast';
  if not found then
    raise 'no model is cast to transcribe speech'
      using errcode = 'KJA20', hint = 'cast one with `kj cast set transcriber BACKEND/MODEL`';
  elsif kind not in ('openai', 'responses') then
    raise 'backend % is of the kind %, which cannot transcribe speech', backend, kind
      using errcode = 'KJA21', hint = 'cast a model of an openai backend with `kj cast set transcriber BACKEND/MODEL`';
  end if;
end $$;

comment on function kj.transcriber is
  'Where the caller''s speech is to be sent: the model that is cast as transcriber, and never the default.';
