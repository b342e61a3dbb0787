# frozen_string_literal: true

# A single-file Rails application on SQLite. The gems must be on RUBYLIB.
ENV["RAILS_ENV"] = "production"
ENV["DATABASE_URL"] ||= "sqlite3::memory:"
require "logger"
require "rails"
require "active_record/railtie"
require "action_controller/railtie"
require "action_view/railtie"

class CatalogApplication < Rails::Application
  config.root = File.join(__dir__, "rails_root")
  config.load_defaults 7.2
  config.eager_load = true
  config.logger = Logger.new(nil)
  config.log_level = :fatal
  config.secret_key_base = "0" * 64
  config.hosts.clear
  config.action_dispatch.show_exceptions = :none
  routes.append { get "/articles/:page", to: "articles#index" }
end
Rails.application.initialize!

ActiveRecord::Base.lease_connection.create_table(:articles) do |table|
  table.string :title
  table.text :body
  table.integer :page, index: true
end

class Article < ActiveRecord::Base; end

class ArticlesController < ActionController::Base
  def index
    @articles = Article.where(page: params[:page]).order(:id).to_a
    respond_to do |format|
      format.html
      format.json { render json: @articles }
    end
  end
end

Article.insert_all(Array.new(2000) do |index|
  { title: "Article <#{index}>", body: "word#{index} " * (20 + (index % 100)), page: index / 20 }
end)

# Returns the response body for request number request_index.
def handle_rails_request(request_index)
  path = "/articles/#{request_index % 100}#{".json" if request_index.odd?}"
  status, _headers, body = Rails.application.call(Rack::MockRequest.env_for(path))
  raise "GET #{path} returned status #{status}, expected 200" unless status == 200

  (+"").tap { |text| body.each { text << _1 } }
ensure
  body&.close
end
